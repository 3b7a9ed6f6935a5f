// Shapes that airlines, agencies, hotels, railways and car hirers give their search URLs, written from memory
// on made-up hosts. The answers are model-labelled: origin|destination|departure|return|passengers|cabin.
// All are seen on 1 March 2025, and a date without a year is in 2025.
export const SHAPES = `
/air/booking/select.html?adultPassengersCount=2&departureDate=2025-03-15&departureTimeOfDay=ALL_DAY&destinationAirportCode=HOU&fareType=USD&originationAirportCode=DAL&passengerType=ADULT&returnDate=2025-03-20&seniorPassengersCount=1&tripType=roundtrip DAL|HOU|03-15|03-20|3|
/booking/search?locale=en_US&pax=2&adult=1&child=1&type=RoundTrip&slices=%5B%7B%22orig%22%3A%22DFW%22%2C%22origNearby%22%3Afalse%2C%22dest%22%3A%22LAX%22%2C%22date%22%3A%222025-03-15%22%7D%2C%7B%22orig%22%3A%22LAX%22%2C%22dest%22%3A%22DFW%22%2C%22date%22%3A%222025-03-20%22%7D%5D DFW|LAX|03-15|03-20|2|
/flight-search/search?action=findFlights&tripType=ROUND_TRIP&originCity=ATL&destinationCity=CDG&departureDate=03/15/2025&returnDate=03/20/2025&paxCount=2&cabinFareClass=BE ATL|CDG|03-15|03-20|2|
/booking/flights?from=JFK&to=SJU&depart=2025-03-15&isMultiCity=false&noOfRoute=1&adults=1&children=0&infants=1 JFK|SJU|03-15||2|
/search/results?A=2&C=1&L=0&O=SEA&D=LAX&OD=2025-03-15&DD=2025-03-20&RT=true SEA|LAX|03-15|03-20|3|
/Flight/InternalSelect?o1=DEN&d1=LAS&dd1=Mar%2015,%202025&dd2=Mar%2020,%202025&r=true&ADT=2&mon=true DEN|LAS|03-15|03-20|2|
/booking?o=BCN&d=FCO&dd=2025-03-15&rd=2025-03-20&adt=1&chd=1&inf=0&c=es-ES&cur=EUR BCN|FCO|03-15|03-20|2|
/uk/ipc/availability/avaday?D_City=OSL&A_City=LGW&TripType=2&D_Day=15&D_Month=202503&R_Day=20&R_Month=202503&AdultCount=2&ChildCount=1 OSL|LGW|03-15|03-20|3|
/deeplink?lang=EN&dep=LGW&dest=BCN&dd=2025-03-15&rd=2025-03-20&apax=2&cpax=1&ipax=0&isOneWay=off LGW|BCN|03-15|03-20|3|
/redeem/availability/outbound?org0=YYZ&dest0=LHR&departureDate0=2025-03-15&org1=LHR&dest1=YYZ&departureDate1=2025-03-20&ADT=1&YTH=1&CHD=0&INF=0&INS=1&tripType=R YYZ|LHR|03-15|03-20|3|
/availability?org0=YYZ&dest0=LHR&departureDate0=2025-03-15&org1=LHR&dest1=FCO&departureDate1=2025-03-20&ADT=1 YYZ|LHR|03-15||1|
/app/booking/flight-selection?tripType=R&fromStation=DOH&toStation=LHR&departing=2025-03-15&returning=2025-03-20&bookingClass=B&adults=1&children=0 DOH|LHR|03-15|03-20|1|business
/flights/showfarefirst?dcity=lon&acity=par&ddate=2025-03-15&rdate=2025-03-20&triptype=rt&class=y&quantity=2&childqty=1 LON|PAR|03-15|03-20|3|economy
/flights/showfarefirst?dcity=lon&acity=par&ddate=2025-03-15&rdate=2025-03-18&triptype=ow&quantity=1 LON|PAR|03-15||1|
/online/list/round-sha-bjs?depdate=2025-03-15_2025-03-20&cabin=y_s&adult=1&child=0 SHA|BJS|03-15|03-20|1|
/flights/results?adults=1&childs=1&infants=0&class=Economy&depart_date=15/03/2025&from=BLR&to=DEL&origin=BLR%20-%20Bangalore,%20IN BLR|DEL|03-15||2|economy
/flights/air-DEL-BOM-20250315--2-1-0-E-D/ DEL|BOM|03-15||3|
/search/result/flight?from=DEL&to=BOM&date=15032025&returnDate=20032025&adults=1&class=e DEL|BOM|03-15|03-20|1|economy
/m/fly/search/NYC-LAX-20250315/LAX-NYC-20250320/?cabin-class=ECO&num-adults=2 NYC|LAX|03-15|03-20|2|economy
/relax/in/3000016152/from/20250315/to/20250317/rooms/1/adults/2 ||03-15|03-17|2|
/travel/#results/type=R;from=LON;to=PAR;dep=2025-03-15;ret=2025-03-20;adults=2;class=BUSINESS LON|PAR|03-15|03-20|2|business
/shop/flights/results/roundtrip/BUE/MIA/2025-03-15/2025-03-20/2/0/1?from=SB&di=2-0 BUE|MIA|03-15|03-20|3|
/search/MOW1503LED20032 MOW|LED|03-15|03-20|2|
/search/MOW1502LED1 MOW|LED|2026-02-15||1|
/en-id/flight/fullsearch?ap=CGK.DPS&dt=15-03-2025.NA&ps=2.1.0&sc=ECONOMY CGK|DPS|03-15||3|economy
/flights/searches/cDXB-cCAI-2025-03-15:cCAI-cDXB-2025-03-20/business DXB|CAI|03-15|03-20||business
/flights/JFK,EWR-LHR/2025-03-15-flexible-3days/2025-03-20/premium/2adults/children-11-5?sort=price_a JFK|LHR|03-15|03-20|4|premium_economy
/hotels/Paris,France-c36014/2025-03-15/2025-03-20/2adults?sort=rank_a |Paris,France|03-15|03-20|2|
/cars/LAX/2025-03-15/2025-03-20 |LAX|03-15|03-20||
/book/flights/?search=RT_CPH-LHR-20250315-20250320_a2c1i0y0&view=upsell CPH|LHR|03-15|03-20|3|
/flights/?TRIP_TYPE=2&BEGIN_CITY_01=MAD&END_CITY_01=LIM&BEGIN_DAY_01=15&BEGIN_MONTH_01=202503&BEGIN_YEAR_01=2025&END_DAY_01=20&END_MONTH_01=202503&END_YEAR_01=2025&ADT=2 MAD|LIM|03-15|03-20|2|
/travel/book/public/en_gb/flightList?onds=LHR-JFK_2025-03-15,JFK-LHR_2025-03-20&ad=2&yad=0&ch=1&inf=0&cabin=M LHR|JFK|03-15|03-20|3|economy
/flights/LHR.AIRPORT-NYC.CITY/?type=ROUNDTRIP&adults=1&cabinClass=PREMIUM_ECONOMY&from=LHR.AIRPORT&to=NYC.CITY&fromCountry=GB&fromLocationName=London+Heathrow&depart=2025-03-15&return=2025-03-20 LHR|NYC|03-15|03-20|1|premium_economy
/tripflow.redirect?departureAirportCode=SYD&arrivalAirportCode=MEL&travelDates=202503150000,202503200000&numberOfAdults=2&numberOfChildren=1&travelClass=ECO SYD|MEL|03-15|03-20|3|economy
/cl/es/ofertas-vuelos?origin=SCL&outbound=2025-03-15T12%3A00%3A00.000Z&destination=LIM&inbound=null&adt=1&trip=OW&cabin=Economy SCL|LIM|03-15||1|economy
/compra/busca?de=GRU&para=SDU&ida=15-03-2025&volta=20-03-2025&ADT=1&CHD=0 GRU|SDU|03-15|03-20|1|
/selecao-voo?c[0].ds=VCP&c[0].std=03/15/2025&c[0].as=REC&c[1].ds=REC&c[1].std=03/20/2025&c[1].as=VCP VCP|REC|03-15|03-20||
/booking?adultCount=1&arrivalPort=SAW&departurePort=STN&currency=GBP&departureDate=2025-03-15 STN|SAW|03-15||1|
/dx/#/flight-selection?journeyType=round-trip&ADT=2&origin=ADD&destination=NBO&date=03-15-2025&origin1=NBO&destination1=ADD&date1=03-20-2025 ADD|NBO|03-15|03-20|2|
/Override.action?B_LOCATION_1=CDG&E_LOCATION_1=NCE&B_DATE_1=202503150000&B_DATE_2=202503200000&TRAVELLER_TYPE_1=ADT&TRAVELLER_TYPE_2=CHD&HAS_INFANT_1=TRUE CDG|NCE|03-15|03-20|3|
/search?itinerary=DEL-GOI-15/03/2025_GOI-DEL-20/03/2025&paxType=A-2_C-1_I-0&cabinClass=PE DEL|GOI|03-15|03-20|3|premium_economy
/flights?leg1=LHR-JFK-15MAR25&leg2=JFK-LHR-20MAR25 LHR|JFK|03-15|03-20||
/fares/LHRJFK/15MAR/20MAR LHR|JFK|03-15|03-20||
/search?segments[0][origin_iata]=MOW&segments[0][destination_iata]=HKT&segments[0][date]=2025-03-15&adults=2 MOW|HKT|03-15||2|
/search?from=AMS&to=LIS&depart=1741993200000&return=1742425200000 AMS|LIS|03-15|03-20||
/flights?origin=AMS&destination=JFK&departure=2025-03-15T22:00&arrival=2025-03-16T01:00 AMS|JFK|03-15|||
/flights?origin=AMS&destination=JFK&departureDate=2025-03-15&arrivalDate=2025-03-25 AMS|JFK|03-15|03-25||
/fluege/suche?von=MUC&nach=PMI&hinflug=04.05.2025&rueckflug=11.05.2025&erwachsene=2&kinder=1 MUC|PMI|05-04|05-11|3|
/vuelos?origen=MAD&destino=BCN&fechaIda=15/03/2025&fechaVuelta=20/03/2025&adultos=2 MAD|BCN|03-15|03-20|2|
/results?s=eyJmcm9tIjoiT1NMIiwidG8iOiJCR08iLCJkYXRlIjoiMjAyNS0wMy0xNSJ9 OSL|BGO|03-15|||
/en-gb/flights-from-london-to-new-york london|new-york||||
/routes/lond/nyca/london-to-new-york.html LOND|NYCA||||
/train-times/london-to-manchester london|manchester||||
/cheap-flights-to-paris |paris||||
/s/Lisbon--Portugal/homes?checkin=2025-03-15&checkout=2025-03-20&adults=2&children=1&pets=1&source=structured_search_input_header |Lisbon--Portugal|03-15|03-20|3|
/rooms/12345678?check_in=2025-03-15&check_out=2025-03-20&guests=3 ||03-15|03-20|3|
/search?city=9395&checkIn=2025-03-15&los=3&rooms=1&adults=2&children=0&textToSearch=Bangkok |Bangkok|03-15|03-18|2|
/search/findHotels.mi?fromDate=03/15/2025&toDate=03/20/2025&destinationAddress.destination=Boston,+MA&numAdultsPerRoom=2&roomCount=1 |Boston, MA|03-15|03-20|2|
/en/search/?query=Rome%2C%20Italy&arrivalDate=2025-03-15&departureDate=2025-03-20&numRooms=2&room1NumAdults=2&room2NumAdults=1 |Rome, Italy|03-15|03-20|3|
/search.do?q-destination=Paris,%20France&q-check-in=2025-03-15&q-check-out=2025-03-20&q-rooms=1&q-room-0-adults=2&q-room-0-children=0 |Paris, France|03-15|03-20|2|
/Hotel-Search?destination=M%C3%BCnchen&regionId=179896&d1=2025-03-15&startDate=2025-03-15&d2=2025-03-20&endDate=2025-03-20&adults=2&children=1_5%2C1_7 |München|03-15|03-20|4|
/?hotel=7001&arrive=2025-03-15&depart=2025-03-20&adult=2&child=1 ||03-15|03-20|3|
/booking/en/hotels/berlin-germany?dateIn=2025-03-15&nights=2 |berlin-germany|03-15|03-17||
/searchresults.html?ss=Oslo;checkin_year=2025;checkin_month=3;checkin_monthday=15;checkout_year=2025;checkout_month=3;checkout_monthday=20;group_adults=2;req_adults=2 |Oslo|03-15|03-20|2|
/en-GB/srl?search=200-22235;dr-20250315-20250320;rc-1-2&adults=2 ||03-15|03-20|2|
/search/uk-en?adult=2&origin=7015400&destination=8727100&outbound=2025-03-15&inbound=2025-03-20 7015400|8727100|03-15|03-20|2|
/buchung/fahrplan/suche#sts=true&so=Berlin%20Hbf&zo=K%C3%B6ln%20Hbf&hd=2025-03-15T08:00:00 Berlin Hbf|Köln Hbf|03-15|||
/service/timesandfares/KGX/EDB/150325/0900/dep KGX|EDB|03-15|||
/search?fn=Paris&tn=Lyon&db=2025-03-15&seats=2 Paris|Lyon|03-15||2|
/search?fromCityName=Pune&fromCityId=130&toCityName=Mumbai&toCityId=462&onward=15-Mar-2025 Pune|Mumbai|03-15|||
/search-results?locationName=Malaga%20Airport&puDay=15&puMonth=3&puYear=2025&doDay=20&doMonth=3&doYear=2025&driversAge=30 |Malaga Airport|03-15|03-20||
/car/results?pickupLocation=LAX&dropoffLocation=SFO&pickupDate=2025-03-15T10:00&dropoffDate=2025-03-20T10:00 LAX|SFO|03-15|03-20||
/carsearch?locn=Denver&date1=3/15/2025&date2=3/20/2025 |Denver|03-15|03-20||
/search?connections=AMS:A:20250315>JFK:A-JFK:A:20250320>AMS:A&pax=2:0:0:1&cabinClass=ECONOMY AMS|JFK|03-15|03-20|3|economy
/FlightList/Index?srch=DEL-Delhi-India|BOM-Mumbai-India|15/03/2025&px=2-0-0 DEL|BOM|03-15||2|
/search?x1=LHR&x2=JFK&x3=2025-03-15&x4=2025-03-20&cur=GBP LHR|JFK|03-15|03-20||
/air/result?outboundDeparture=2025-03-15&inboundDeparture=2025-03-20&fromIata=OSL&toIata=CPH&passengers=ADT,ADT,CHD OSL|CPH|03-15|03-20|3|
/#!/search/from/LHR/to/JFK/on/2025-03-15 LHR|JFK|03-15|||
/trip/20250315/20250320?from=LHR&to=JFK LHR|JFK|03-15|03-20||
/flights/London-LON/Paris-PAR/2025-03-15/2025-03-20/2 LON|PAR|03-15|03-20|2|
/journeys?days=1&departureDate=2025-3-15&destinationId=94&originId=123&totalPassengers=1 123|94|03-15||1|
/planner/?type=return&origin=NRW&destination=LST&leavingDate=150325&returnDate=150325&adults=1 NRW|LST|03-15|03-15|1|
/search?from=LHR&to=JFK&depart=2025-03-15&return=2025-03-22&oneWay=true LHR|JFK|03-15|||
/book/results?origin=urn:rail:loc:4916&destination=urn:rail:loc:827&outwardDate=2025-03-15T19:45:00&inwardDate=2025-03-16T10:00:00&journeySearchType=single&passengers[]=1993-03-05|1e63&passengers[]=1990-01-01|2f urn:rail:loc:4916|urn:rail:loc:827|03-15||2|
/results?origin=Lyon&destination=Nice&outboundDate=2025-03-15&passengers[]=26&passengers[]=31 Lyon|Nice|03-15||2|
/results?origin=Lyon&destination=Nice&outboundDate=2025-03-15&passengers=[{"age":35},{"age":4}] Lyon|Nice|03-15||2|
/results?origin=Lyon&destination=Nice&outboundDate=2025-03-15&passengers[0][type]=adult&passengers[0][count]=3 Lyon|Nice|03-15||3|
/results?origin=Lyon&destination=Nice&outboundDate=2025-03-15&pax=ADT:2,CHD:1 Lyon|Nice|03-15||3|
/?departureDate=2025-03-15&tariffs=REGULAR&tariffs=REGULAR&fromLocationId=10202003&fromLocationType=CITY&toLocationId=10202002&toLocationType=CITY 10202003|10202002|03-15||2|
/salidas/?origenId=3&destinoId=10&fechaIda=2025-03-15 3|10|03-15|||
/search/?fromId=s9600213&toId=c146&when=2025-03-15 s9600213|c146|03-15|||
/search?from=NSR:StopPlace:59872&to=NSR:StopPlace:548&date=2025-03-15 NSR:StopPlace:59872|NSR:StopPlace:548|03-15|||
/trains/list?station1=2000000&station2=2004000&date=15.03.2025 2000000|2004000|03-15|||
/timetable?stops=[{"value":"8503000","label":"Zürich%20HB"},{"value":"8507000","label":"Bern"}]&date=2025-03-15 Zürich HB|Bern|03-15|||
/search?departureCity=14&arrivalCity=19&route=Bonn-Łódź&rideDate=15.03.2025 Bonn|Łódź|03-15|||
/en/booking/results?itinerary=PIR,JNX&dates=20250315 PIR|JNX|03-15|||
/en/ferry-routes/direct/split-hvar split|hvar||||
/en/travel/hanoi/ninh-binh?date=2025-03-15&people=2 hanoi|ninh-binh|03-15||2|
/en/bus-schedules-results/u09tvm/u05kq5?outbound_date=2025-03-15&adults=1 u09tvm|u05kq5|03-15||1|
/en-us/depart/Boston%2C%20MA/New%20York%2C%20NY%2010119/2025-03-15/ Boston, MA|New York, NY 10119|03-15|||
/bus_search/Pune/51/Mumbai/4/15-03-2025/O Pune|Mumbai|03-15|||
/onibus/sao-paulo-sp/curitiba-pr?ida=2025-03-15 sao-paulo-sp|curitiba-pr|03-15|||
/bus-tickets/pune-to-goa?onward=15-Mar-2025 pune|GOA|03-15|||
/search?fromStationName=Leeds&toStationName=York&x=2025-03-15 Leeds|York|03-15|||
/en/lm/hotels-porto-portugal?search=200-31;dr-20250315-20250320;rc-1-2 |porto-portugal|03-15|03-20|2|
/plan/?stayYear=2025&stayMonth=3&stayDay=15&stayCount=2&adultNum=2 ||03-15|03-17|2|
/find?keyword=Nara&day1=15&month1=3&year1=2025&day2=16&month2=3&year2=2025&guests=2 |Nara|03-15|03-16|2|
/hotels/listing/?checkin=03152025&checkout=03202025&city=CTUDR&searchText=Udaipur&roomStayQualifier=2e0e |Udaipur|03-15|03-20|2|
/search/keywords:nice-france/arrival:2025-03-15/departure:2025-03-20?adultsCount=2 |nice-france|03-15|03-20|2|
/search?destination=Oslo&startDate=2025-03-15&endDate=2025-03-20&rm1=a2:c5 |Oslo|03-15|03-20|3|
/suche?airport=HAM&areaId=600&departureDate=2025-03-15&returnDate=2025-03-22&roomAllocation=A-A-7 HAM|600|03-15|03-22|3|
/hotel/le-parc?from=searchResults&checkin=2025-03-15&checkout=2025-03-20 ||03-15|03-20||
/hotels/search?origin=Homepage&destination=Rome&checkin=2025-03-15&checkout=2025-03-20 |Rome|03-15|03-20||
/sefer/34-35/2025-03-15/2a-1c 34|35|03-15||3|
/flights/DEL-Delhi/BOM-Mumbai/2/0/0/E/2025-03-15 DEL|BOM|03-15||2|
/search/hotels/en-GB/Porto%2C%20Portugal?checkinDate=2025-03-15&checkoutDate=2025-03-20 |Porto, Portugal|03-15|03-20||
/destinations/holidays?airports[]=MAN&duration=7&when=15-03-2025 MAN||03-15|03-22||
/oneway_list.htm?fromCode=PEK&toCode=SHA&fromDate=2025-03-15&toDate=2025-03-18 PEK|SHA|03-15|||
/archive/2025-03/2025-03-15 |||||
/flights/CDG-FLL/2025-03-15?sort=price&stops=2&sid=df01b43d&tid=9ded77&s=a1b2&t=c3d4&code=250320 CDG|FLL|03-15|||
/flights/help?searchTerm=baggage |||||
/news?from=20&to=40&sort=new |||||
/travel/guides/packing |||||
/flights?utm_source=NYC&utm_campaign=LON-PAR&from=newsletter |||||
/convert?from=USD&to=EUR&amount=10 |||||
/translate?from=en&to=fr |||||
/reports?from=2025-03-01&to=2025-03-31 |||||
/login?from=header&to=cart&return=%2Faccount |||||
/blog/2025/03/15/how-to-find-cheap-flights |||||
/travel/things-to-do-in-rome |||||
/api/web/faq?page=2&id=250315 |||||
/flights/new/top |||||
/hotel/123456/reviews?q=breakfast |||||
/product/ABC-DEF?c=2&a=1 |||||
/en/destinations?utm_source=mail&gclid=20250315aa |||||
`
  .trim()
  .split('\n')
  .map((line) => ({ path: line.slice(0, line.indexOf(' ')), answer: line.slice(line.indexOf(' ') + 1) }));
